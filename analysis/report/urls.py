from django.urls import path
from django.views.generic import RedirectView

urlpatterns = [path("report/", RedirectView.as_view(pattern_name="dataset"), name="report")]
