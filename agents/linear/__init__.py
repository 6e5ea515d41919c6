"""Agents that add up a weight for each feature: logistic regression, and Naive Bayes."""
