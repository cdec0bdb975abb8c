from django.dispatch import Signal

# Sent by every worker about once a minute, so receivers must be safe to run twice at once.
housekeeping = Signal()
