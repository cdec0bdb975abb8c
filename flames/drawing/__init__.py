"""What is drawn of a profile: the viewer's data, the SVG, and the labels and colours that both use."""
