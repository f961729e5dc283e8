"""Settings for a short run through the Python API."""


def quick(folder):
    return {
        "shared_config.output_dir": folder / "out",
        "shared_config.cache_dir": folder / "cache",
        "trainer_config": {"num_epochs": 2, "should_run_baselines": False},
    }
