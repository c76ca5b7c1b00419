from django.urls import path

from analysis.overview import views

urlpatterns = [path("", views.home, name="project")]
