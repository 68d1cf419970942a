import pytest
import torch
from sklearn.svm import LinearSVC
from torch.nn.functional import normalize, one_hot

from coparse.labellers import svm
from coparse.labellers.svm import fit_svms, margins


@pytest.fixture
def problem():
    torch.manual_seed(0)
    classes = torch.multinomial(torch.tensor([20.0, 5, 1]), 400, replacement=True)
    return normalize(torch.randn(3, 12)[classes] + 1.5 * torch.randn(400, 12)), one_hot(classes).bool()


@pytest.mark.parametrize("cost", [0.03, 1.0])
@pytest.mark.parametrize("share", [0.6, 1.0])
def test_each_class_gets_scikit_learns_weights(problem, cost, share):
    features, positive = problem
    used = torch.rand(positive.shape) < share
    weights = fit_svms(features, positive, used, cost=cost, tolerance=1e-4).weights
    for column, rows in enumerate(used.T):
        own = positive[rows, column]
        balance = {True: float((~own).sum() / own.sum()), False: 1.0}
        peer = LinearSVC(C=cost, loss="hinge", class_weight=balance, tol=1e-6, max_iter=10**6, random_state=0)
        peer.fit(features[rows].double().numpy(), own.numpy())
        assert weights[:, column].tolist() == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=0.01)


def test_a_warm_start_reaches_the_same_weights_after_labels_change(problem):
    features, positive = problem
    earlier = fit_svms(features, torch.cat([positive[:40].roll(1, 1), positive[40:]]))
    kept = earlier.duals.clone()
    warm, cold = (fit_svms(features, positive, start=start, tolerance=1e-4) for start in (earlier, None))
    assert torch.allclose(warm.weights, cold.weights, atol=0.01)
    assert torch.equal(earlier.duals, kept)


def test_a_warm_start_at_the_optimum_needs_one_sweep(problem, monkeypatch):
    solved = fit_svms(*problem, tolerance=1e-4)
    monkeypatch.setattr(svm, "SWEEPS", 1)
    assert torch.allclose(fit_svms(*problem, start=solved).weights, solved.weights, atol=0.01)
    assert not torch.allclose(fit_svms(*problem).weights, solved.weights, atol=0.01)


def test_classes_with_one_side_or_no_rows(problem):
    features = problem[0]
    positive, used = (torch.tensor(each).repeat(400, 1) for each in ([False, True, True], [True, True, False]))
    scores = margins(features, fit_svms(features, positive, used).weights)
    assert (scores[:, 0] < -0.5).all() and (scores[:, 1] > 0.5).all() and (scores[:, 2] == 0).all()
