"""The embedded engine's process: `engine MODEL HOST PORT WINDOW GPU_LAYERS`, with its key in LLAMA_API_KEY."""

import os
import sys
import threading
from pathlib import Path

import psutil
import xllamacpp


def threads() -> int:
    """One a physical core, since hyperthreads slow generation down on all but the smallest machines."""
    return min(os.process_cpu_count() or 1, max(psutil.cpu_count(logical=False) or 1, 4))


def serve(model: str, host: str, port: str, window: str, gpu_layers: str) -> None:
    params = xllamacpp.CommonParams()
    params.model.path, params.model_alias = model, {Path(model).stem}
    params.hostnames, params.port = [host], int(port)
    params.api_keys = [os.environ["LLAMA_API_KEY"]]
    params.ui = False
    params.n_ctx, params.n_parallel, params.n_gpu_layers = int(window), 1, int(gpu_layers)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads()
    # The store of earlier prompts would otherwise grow to 8 GB on any machine.
    params.cache_ram_mib = min(params.cache_ram_mib, psutil.virtual_memory().total // 2**20 // 10)
    _server = xllamacpp.Server(params)  # serves for as long as it is referred to
    threading.Event().wait()


if __name__ == "__main__":
    serve(*sys.argv[1:])
