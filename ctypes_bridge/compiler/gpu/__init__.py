"""Builds for the GPU, with nvcc or NVRTC."""
