from django.urls import path

from analysis.teaching import views

ROUND = "rounds/<int:round_id>/"

urlpatterns = [
    path("teaching/new/", views.new, name="teaching_new"),
    path(ROUND + "curve/", views.curve, name="teaching_curve"),
    path(ROUND + "more/", views.more, name="teaching_more"),
    path(ROUND + "classifier/", views.classifier, name="teaching_classifier"),
]
