"""Makes the conv that the config names."""

from torch import nn

from gigl_like._config.components import arguments, find_class
from gigl_like._config.config import Config
from gigl_like.nn._conv import Conv, Sizes

_BUILT_IN = {
    "sage": "gigl_like.nn._sum_convs.Sage",
    "gcn": "gigl_like.nn._sum_convs.Gcn",
    "gin": "gigl_like.nn._sum_convs.Gin",
    "gine": "gigl_like.nn._sum_convs.Gine",
    "gat": "gigl_like.nn._attention.Gat",
    "gatv2": "torch_geometric.nn.GATv2Conv",
    "transformer": "torch_geometric.nn.TransformerConv",
    "hgt": "torch_geometric.nn.HGTConv",
}


def make_conv(config: Config, sizes: Sizes) -> Conv:
    given, path = config.pb.model_config.conv, "model_config.conv"
    found = find_class(config, f"{path}.name", given.name, _BUILT_IN, nn.Module)
    try:
        if issubclass(found, Conv):
            return found(sizes, **arguments(config, f"{path}.args", given.args, found, supplied=["sizes"]))
        from gigl_like.nn import _pyg_convs  # It imports torch_geometric, which takes seconds.

        args = arguments(config, f"{path}.args", given.args, found, _pyg_convs.SUPPLIED, also=["aggr"])
        return _pyg_convs.adapt(found, args, sizes)
    except (TypeError, ValueError, AssertionError, ImportError, ZeroDivisionError, RuntimeError) as error:
        problem = (
            f"{given.name} cannot be set up here: {error}. Mend its args, or run it in a task spec on batch.graph."
        )
        raise config.error(path, problem) from None
