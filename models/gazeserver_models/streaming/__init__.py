"""The streaming TimeGazer: a small recurrent network that sets the gains of a filter, about 30 times a second."""
