"""What every kind of input shares. Top-level modules import no Django; the sub-packages with models are apps."""
