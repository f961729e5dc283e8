"""Makes the conv that the config names."""

from typing import Any

from torch import nn

from gigl_like.config.components import arguments, find_class
from gigl_like.config.config import Config
from gigl_like.nn.conv import Conv, Sizes

_BUILT_IN = {
    "sage": "gigl_like.nn.sum_convs.Sage",
    "gcn": "gigl_like.nn.sum_convs.Gcn",
    "lightgcn": "gigl_like.nn.lightgcn.LightGcn",
    "gin": "gigl_like.nn.sum_convs.Gin",
    "gine": "gigl_like.nn.sum_convs.Gine",
    "gat": "gigl_like.nn.attention.Gat",
    "gatv2": "torch_geometric.nn.GATv2Conv",
    "transformer": "torch_geometric.nn.TransformerConv",
    "hgt": "torch_geometric.nn.HGTConv",
}
_MAX_HEADS, _MAX_SIZE = 256, 16_384


def make_conv(config: Config, sizes: Sizes) -> Conv:
    given, path = config.pb.model_config.conv, "model_config.conv"
    conv_class = find_class(config, f"{path}.name", given.name, _BUILT_IN, nn.Module)
    try:
        if issubclass(conv_class, Conv):
            args = arguments(config, f"{path}.args", given.args, conv_class, supplied=["sizes"])
            _check_sizes(config, conv_class, args)
            return conv_class(sizes, **args)
        from gigl_like.nn import pyg_convs as _pyg_convs  # It imports torch_geometric, which takes seconds.

        args = arguments(config, f"{path}.args", given.args, conv_class, _pyg_convs.SUPPLIED, also=["aggr"])
        _check_sizes(config, conv_class, args)
        return _pyg_convs.adapt(conv_class, args, sizes)
    except (TypeError, ValueError, AssertionError, ImportError, ZeroDivisionError, RuntimeError) as error:
        remedy = "Mend its args, or run it in a task spec on batch.graph."
        raise config.error(path, f"{given.name} cannot be set up here: {error}. {remedy}") from None


def _check_sizes(config: Config, conv: type, args: dict[str, Any]) -> None:
    """In PyG's convs, a whole number counts heads, channels, hops or layers. A user's conv may mean anything by one."""
    is_pyg = conv.__module__.startswith("torch_geometric.")
    for name, given in args.items():
        is_heads = name in ("heads", "num_heads")
        limit = _MAX_HEADS if is_heads else _MAX_SIZE
        values = given if isinstance(given, list | tuple) else [given]
        for value in values:
            if (is_heads or is_pyg) and isinstance(value, int) and value > limit:
                path = f"model_config.conv.args.{name}"
                raise config.error(path, f"{path} is {value:,}, and the limit is {limit:,}. Lower it.")
