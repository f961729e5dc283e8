"""A spec that writes its own loop: its gradients on uneven ranks, and the settings that it would ignore."""

import gc
from dataclasses import replace

import pytest
import torch
from harness import assert_close
from torch.optim.optimizer import _global_optimizer_post_hooks

from gigl_like.runtime.ranks import Host
from gigl_like.training.own_loop import JoinSafeParallel, _Census

# Five batches on two ranks. Each step makes two forwards for one loss, and one whose result is thrown away.
TWO_FORWARDS = """
    from torch.distributed.algorithms.join import Join

    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second, self.idle = (torch.nn.Linear(1, 2) for _ in range(3))
            self.rows = torch.nn.Embedding(6, 2, sparse=True)
            self.register_buffer("seen", torch.zeros(1))

        def forward(self, x, layer):
            return getattr(self, layer)(x)

    class Spec(ModelingTaskSpec):
        def build_model(self, config):
            return Network()

        def loss_of(self, number):
            x = torch.tensor([[number + 1.0]])
            self.model(x, "idle")
            gap = self.model(x, "first") - self.model(x, "second") + self.model.module.rows(torch.tensor([number]))
            return gap.square().mean()

        def train(self, config, device, profiler=None):
            rank, size = torch.distributed.get_rank(), torch.distributed.get_world_size()
            optimizer = torch.optim.SGD(self.model.parameters(), 0.02)
            for _ in range(2):
                with Join([self.model]):
                    for first in range(rank, 5, 2):
                        optimizer.zero_grad()
                        if size == 1:  # The reference: DDP's mean over two ranks.
                            (sum(map(self.loss_of, range(first, min(first + 2, 5)))) / 2).backward()
                        else:
                            self.loss_of(first).backward()
                        assert self.model.module.idle.weight.grad is None
                        assert self.model.module.rows.weight.grad.is_sparse
                        optimizer.step()

        def infer_batch(self, batch, device):
            return InferBatchResults(torch.zeros(len(batch), 1))
"""

OWN_LOOP = """
    class Spec(NodeClassification):
        def train(self, config, device, profiler=None):
            open("trained", "w").close()
            self.scheduler = None
            self.model.train()
            for batch in self.data_loader("train"):
                self.loss(batch).backward()
                limit = config.gbml_config_pb.trainer_config.max_grad_norm
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), limit or 1)
                self.optimizer.step()
"""


def test_any_number_of_forwards_on_uneven_ranks_gives_the_mean_gradient(job):
    job.spec(TWO_FORWARDS)
    job.train()
    reference = job.weights()
    job.train(nproc=2)
    assert_close(job.weights(), reference)


def test_settings_that_an_own_loop_would_ignore_are_refused_before_training(job):
    job.spec(OWN_LOOP)
    ignored = "trainer_config={scheduler: cosine, ema_decay: 0.9, early_stop_patience: 3, max_grad_norm: 2}"
    for command in ("trainer", "gigl-like validate"):
        assert "would ignore early_stop_patience, scheduler, ema_decay." in job.refused(ignored, command=command)
    assert not (job.folder / "trained").exists()
    job.train("trainer_config={max_grad_norm: 2, optimizer: sgd, ema_decay: 0}")
    job.train(config=job.out / "config.yaml")  # It holds the settings that the run chose.


def test_an_override_that_calls_the_built_in_loop_gets_its_settings(job):
    job.communities(40)
    settings = "trainer_config={scheduler: cosine, ema_decay: 0.5, batch_size: 8}"
    job.train(settings, nproc=2)
    reference = job.weights()
    job.spec("""
        class Spec(NodeClassification):
            def train(self, config, device, profiler=None):
                super().train(config, device, profiler)
    """)
    job.train(settings, "shared_config.output_dir=other", nproc=2)
    job.out = job.folder / "other"
    assert_close(job.weights(), reference)


HELPER = """
    import os
    from torch.distributed.algorithms.join import Join
    from torch.optim.lr_scheduler import StepLR

    class Stepper:
        def __init__(self, model):
            self.optimizer = torch.optim.Adam(model.parameters(), 0.01)
            self.by_step, self.by_epoch = StepLR(self.optimizer, 2, 0.5), StepLR(self.optimizer, 1, 0.9)

    class Spec(ModelingTaskSpec):
        def build_model(self, config):
            return torch.nn.Linear(1, 1)

        def train(self, config, device, profiler=None):
            rank, stepper, states = int(os.environ["RANK"]), Stepper(self.model), []
            for counts in ((3, 0), (1, 2), (2, 1)):  # At first, one rank has never stepped.
                with Join([self.model]):
                    for _ in range(counts[rank]):
                        stepper.optimizer.zero_grad()
                        self.model(torch.ones(1, 1)).square().sum().backward()
                        stepper.optimizer.step()
                        stepper.by_step.step()
                stepper.by_epoch.step()
                moments = [state["exp_avg"].clone() for state in stepper.optimizer.state.values()]
                rate = stepper.optimizer.param_groups[0]["lr"]
                states.append((moments, rate, stepper.by_step.last_epoch, stepper.by_epoch.last_epoch))
            torch.save(states, f"rank-{rank}.pt")

        def infer_batch(self, batch, device):
            return InferBatchResults(torch.zeros(len(batch), 1))
"""


def test_an_optimizer_and_schedulers_that_a_helper_holds_catch_up(job):
    job.spec(HELPER)
    job.train(nproc=2)
    first, second = (torch.load(job.folder / f"rank-{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert first[-1][2:] == (7, 3)


def test_a_scheduler_that_is_added_or_replaced_between_joins_is_seen():
    census, optimizer = _Census(), torch.optim.SGD(torch.nn.Linear(1, 1).parameters())
    assert optimizer in census.alive()
    for _ in range(2):
        scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1)
        assert scheduler in census.alive()


def test_the_step_hook_goes_with_the_wrapper():
    before, model = len(_global_optimizer_post_hooks), torch.nn.Linear(1, 1)
    with Host("cpu") as host:
        wrapper = JoinSafeParallel(model, replace(host.meet(), size=2))
        assert len(_global_optimizer_post_hooks) == before + 1
        del wrapper
        gc.collect()
    assert len(_global_optimizer_post_hooks) == before
    model(torch.ones(1)).backward()


@pytest.mark.parametrize(("model", "nproc"), [("Identity()", 1), ("Identity()", 2), ("Linear(1, 1)", 2)])
def test_a_model_with_nothing_to_train_runs_under_join(job, model, nproc):
    job.spec(f"""
        from torch.distributed.algorithms.join import Join

        class Spec(ModelingTaskSpec):
            def build_model(self, config):
                return torch.nn.{model}.requires_grad_(False)

            def train(self, config, device, profiler=None):
                assert not any(weight.requires_grad for weight in self.model.parameters())
                with Join([self.model]), self.model.no_sync():
                    for batch in self.data_loader("train"):
                        self.model(batch.graph.x)
                        self.optimizer.step()

            def infer_batch(self, batch, device):
                return InferBatchResults(self.model(batch.graph.x[batch.root_node_indices]))
    """)
    job.run(nproc=nproc)
    assert len(job.results()) == 4
