"""Devices, memory, streams and time, through one table of CUDA driver functions."""
