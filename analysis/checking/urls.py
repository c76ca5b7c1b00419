from django.urls import path

from analysis.checking import views

CHECK = "runs/<int:run_id>/check/"

urlpatterns = [
    path(CHECK, views.checks, name="run_checks"),
    path(CHECK + "intruders/", views.new_intruder_test, name="run_intruder_test"),
    path(CHECK + "precision/", views.new_precision_round, name="run_precision_round"),
]
