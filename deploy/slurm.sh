#!/usr/bin/env bash
# Usage: sbatch deploy/slurm.sh job.yaml. Each host gets one partition, on its local disk.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --requeue
#SBATCH --signal=TERM@330
set -euo pipefail

# SIGTERM comes 330 s before the time limit, and ranks get 300 s to save a checkpoint. torchrun's default is 30.
export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=300
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
# If a host's name resolves to a loopback address, name its interface: export GLOO_SOCKET_IFNAME=eth0
srun --kill-on-bad-exit --cpus-per-task "$SLURM_CPUS_PER_TASK" \
  torchrun --nnodes "$SLURM_JOB_NUM_NODES" --max-restarts 3 \
  --rdzv-backend c10d --rdzv-id "$SLURM_JOB_ID" --rdzv-endpoint "$first:29400" \
  --no-python gigl-like run --gbml-config "$1" \
  --set "dataset_config.num_partitions=$SLURM_JOB_NUM_NODES" \
  --set "shared_config.cache_dir=${TMPDIR:-/tmp}/gigl-like-$USER"
