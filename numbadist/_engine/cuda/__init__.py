"""The CUDA engine. Nothing here is imported until a GPU is asked for."""
