"""From the learners' scores on bags that they were not fitted on, to one probability."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from relmine.bags.bagset import Floats, Ints
from relmine.contract.model import Validation

# The pull of a blend towards equal shares, in units of the summed log loss. It matters when bags are few.
_EVENNESS = 4.0
# A learner is left out if it gains less than this of what the best gains over chance, since a weak one gets
# into a blend of few bags by luck; or if it has less than this share of the blend.
_LEAST_GAIN = 0.7
_LEAST_SHARE = 0.1


def matching_intercept(log_odds: Floats, labels: Ints, weights: Floats) -> float:
    """What to add to the log-odds, so that the mean probability is the share of positives."""
    reach = np.abs(log_odds).max() + 40
    return float(brentq(lambda added: weights @ (expit(log_odds + added) - labels), -reach, reach))


class Calibrator:
    """`weights` say how many bags each one stands for, so that a sample keeps the true base rate."""

    def __init__(self, labels: Ints, weights: Floats) -> None:
        self._labels, self._weights = labels, weights / weights.mean()
        # Platt's targets stop just short of 0 and 1, so a perfect split does not claim certainty.
        negatives, positives = np.bincount(labels, weights)
        self._targets = np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        self._prior = float(np.log(positives / negatives))

    def scale(self, scores: Floats) -> tuple[float, float]:
        """The slope and intercept that make log-odds of one learner's scores. The slope is never negative."""
        spread = scores.std()
        if spread < 1e-9:
            return 0.0, self._prior
        slopes, intercept = self._regress(((scores - scores.mean()) / spread)[None], 0)
        return slopes[0] / spread, intercept - slopes[0] * scores.mean() / spread

    def log_odds(self, scores: Floats) -> Floats:
        slope, intercept = self.scale(scores)
        return slope * scores + intercept

    def blend(self, scores: Floats) -> tuple[Floats, Floats, float]:
        """For scores[learner, bag]: each learner's share and slope, and the intercept of their sum."""
        slopes = np.array([self.scale(row)[0] for row in scores])
        scaled = (scores - scores.mean(axis=1, keepdims=True)) * slopes[:, None]
        chance = self.loss(np.full(scores.shape[1], self._prior))
        gains = np.array([chance - self.loss(self.log_odds(row)) for row in scores])
        kept = (slopes > 0) & (gains >= min(_LEAST_GAIN * gains.max(), gains.max()))
        shares, intercept = np.zeros(len(scores)), self._prior
        while kept.any():
            shares[:] = 0
            shares[kept], intercept = self._regress(scaled[kept], _EVENNESS)
            weakest = np.flatnonzero(kept)[shares[kept].argmin()]
            if shares[weakest] >= _LEAST_SHARE * shares.sum():
                break
            kept[weakest] = False
        slopes *= shares
        return shares / (shares.sum() or 1), slopes, intercept - float(slopes @ scores.mean(axis=1))

    def loss(self, log_odds: Floats) -> float:
        return float(np.average(np.logaddexp(0, log_odds) - self._labels * log_odds, weights=self._weights))

    def validation(self, log_odds: Floats) -> Validation:
        from sklearn.metrics import average_precision_score, roc_auc_score

        labels, weights = self._labels, self._weights
        return Validation(
            accuracy=np.average((log_odds >= 0) == labels, weights=weights),
            auroc=roc_auc_score(labels, log_odds, sample_weight=weights),
            average_precision=average_precision_score(labels, log_odds, sample_weight=weights),
            log_loss=self.loss(log_odds),
        )

    def _regress(self, inputs: Floats, evenness: float) -> tuple[Floats, float]:
        def objective(parameters: Floats) -> tuple[float, Floats]:
            slopes, log_odds = parameters[:-1], parameters[:-1] @ inputs + parameters[-1]
            uneven = slopes - slopes.mean()
            loss = self._weights @ (np.logaddexp(0, log_odds) - self._targets * log_odds)
            errors = self._weights * (expit(log_odds) - self._targets)
            gradient = np.append(inputs @ errors + 2 * evenness * uneven, errors.sum())
            return loss + evenness * uneven @ uneven, gradient

        start = np.append(np.full(len(inputs), 1 / len(inputs)), self._prior)
        bounds = [(0, None)] * len(inputs) + [(None, None)]
        best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return best[:-1], float(best[-1])
