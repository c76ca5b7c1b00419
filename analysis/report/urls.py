from django.urls import path

from analysis.report import views

urlpatterns = [
    path("report/", views.outline, name="report"),
    path("report/file/", views.file, name="report_file"),
]
