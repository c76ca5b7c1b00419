from django.urls import path

from analysis.overview.views import home

urlpatterns = [path("projects/<int:project_id>/", home.home, name="project")]
