"""The job table and the worker that empties it. The table is the truth; the broker only wakes a worker."""
