"""The models, their files, and the tagger that runs them in process."""

import os

# MKL otherwise splits a product by batch size and thread count, and a comment's last decimal would
# depend on its neighbours. It reads this when first used.
os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")
