"""RST-LSTM (Chistova and Smirnov, 2022): a text and its tree to a stance and a premise."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from rejoinder_inference.architecture import (
    MOVE_FEATURES,
    ROLES,
    STANCE_SCORES,
    THREAD_FEATURES,
    RstLstmShape,
)
from rejoinder_inference.models.network import Call, Head, zeroed


class BaseClassifier(nn.Module):
    """Sets a text's mean state against the claim's, for both heads' logits."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)
        self.hidden = nn.Linear(4 * width, hidden)
        self.heads = nn.Linear(hidden, STANCE_SCORES)

    def forward(self, texts: Tensor, claims: Tensor) -> Tensor:
        u, c = self.norm(texts), self.norm(claims)  # [n, width]
        compared = self.dropout(torch.cat([u, c, u * c, (u - c).abs()], dim=-1))
        logits: Tensor = self.heads(gelu(self.hidden(compared), approximate="tanh"))
        return logits


class TreeLstmCell(nn.Module):
    """The binary Tree-LSTM of Tai et al. (2015). A state is [n, 2, hidden]: h, then c."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.node = nn.Linear(STANCE_SCORES + len(ROLES), 5 * hidden)
        self.parts = nn.Linear(2 * hidden, 5 * hidden, bias=False)
        self.heads = nn.Linear(hidden, STANCE_SCORES)

    def forward(self, x: Tensor, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        gates = self.node(x) + self.parts(torch.cat([left[:, 0], right[:, 0]], dim=-1))
        i, f_left, f_right, o, u = (gates.view(x.shape[0], 5, -1)[:, k] for k in range(5))
        c = i.sigmoid() * u.tanh() + f_left.sigmoid() * left[:, 1] + f_right.sigmoid() * right[:, 1]
        h = o.sigmoid() * c.tanh()
        return torch.stack([h, c], dim=1), self.heads(h)


class RstLstm(Head):
    """The frozen base classifier scores every node, and the Tree-LSTM folds those up to the root.

    The test for a claim and the thread layer are ours.
    """

    name = "rst_lstm"
    shape_type = RstLstmShape
    shape: RstLstmShape

    def __init__(self, width: int, shape: RstLstmShape) -> None:
        super().__init__(width, shape)
        self.claim_gate = zeroed(nn.Linear(width, 1))
        self.base = BaseClassifier(width, shape.base_hidden, shape.dropout)
        self.tree = TreeLstmCell(shape.hidden)
        self.thread = zeroed(nn.Linear(THREAD_FEATURES, STANCE_SCORES))
        self.moves = zeroed(nn.Linear(MOVE_FEATURES, STANCE_SCORES, bias=False))

    def score_claims(self, titles: Tensor) -> Tensor:
        """Gives [n, 1], which is below 0 for a title that nobody can be for or against."""
        logits: Tensor = self.claim_gate(titles)
        return logits

    def score_nodes(self, texts: Tensor, claims: Tensor) -> Tensor:
        logits: Tensor = self.base(texts, claims)  # [n, 2 * stances]
        return logits

    def forward(self, nodes: Tensor, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        """Takes one level of nodes, each its scores and role, with the states of their parts."""
        states, logits = self.tree(nodes, left, right)
        return states, logits

    def in_thread(self, place: Tensor, moves: Tensor) -> Tensor:
        """Weighs the text's scores against its ancestors', and against what the comment does."""
        logits: Tensor = self.thread(place) + self.moves(moves)
        return logits

    def calls(self) -> dict[str, Call]:
        texts, claims = (torch.randn(5, self.width) for _ in range(2))
        left, right = (torch.randn(5, 2, self.shape.hidden) for _ in range(2))
        nodes = torch.randn(5, STANCE_SCORES + len(ROLES))
        in_thread = torch.randn(5, THREAD_FEATURES), torch.randn(5, MOVE_FEATURES)
        return {
            "score_claims": Call((claims,), ("logits",)),
            "score_nodes": Call((texts, claims), ("logits",)),
            "forward": Call((nodes, left, right), ("states", "logits")),
            "in_thread": Call(in_thread, ("logits",)),
        }
