from django.dispatch import Signal

# Sent by every worker about once a minute, so receivers must be safe to run twice at once.
housekeeping = Signal()
job_ended = Signal()  # task, outcome, seconds: one attempt is over
