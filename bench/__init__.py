"""Benchmarks. Speed and memory are measured here, never in a test."""
