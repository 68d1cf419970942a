"""The methods: regions and their supervision in, a Verdict for each video out. No I/O."""
