"""What every method runs on: kernels, threads, seeds, progress, deadlines and errors."""
