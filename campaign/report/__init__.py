"""A result for people to read: findings in plain sentences, figures, and a page that holds them all."""

from campaign.report.figures.comparisons import plot_paired_difference, plot_step_convergence
from campaign.report.figures.distributions import plot_distributions, plot_survival
from campaign.report.figures.maps import plot_departure_map, plot_effects, plot_risk_map
from campaign.report.figures.runs import plot_histories, plot_run, plot_scenario
from campaign.report.figures.studies import plot_critical_values, plot_rare_event, plot_sensitivity
from campaign.report.page import html_page
from campaign.report.sentences import findings
from campaign.report.words import Finding

__all__ = [
    "Finding", "findings", "html_page", "plot_critical_values", "plot_departure_map", "plot_distributions",
    "plot_effects", "plot_histories", "plot_paired_difference", "plot_rare_event", "plot_risk_map",
    "plot_run", "plot_scenario", "plot_sensitivity", "plot_step_convergence", "plot_survival",
]  # fmt: skip
