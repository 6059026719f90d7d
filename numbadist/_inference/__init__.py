"""What a result does after the fit: prediction, intervals and tests of fit."""
