"""What the engines' compiled loops share. Importing any module here imports numba, which takes a while."""
