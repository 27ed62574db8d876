"""Which pairs are candidates, how edges are held out, and how negatives are sampled."""
