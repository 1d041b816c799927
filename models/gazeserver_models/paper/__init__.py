"""TimeGazer as published (Xia, Zhu, Pang, Li and Wang). MODEL_CARD.md lists the choices that the paper leaves open."""
