"""What a model uses: attention, nodes, attributions and the evidence for them."""
