from django.urls import path

from analysis.privacy import views

urlpatterns = [
    path("datasets/<int:dataset_id>/erase/", views.erase, name="erase"),
    path("projects/<int:project_id>/erasures/<int:erasure_id>/", views.receipt, name="erasure"),
]
