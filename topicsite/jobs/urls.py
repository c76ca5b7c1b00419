from django.urls import path

from topicsite.jobs import views

urlpatterns = [
    path("", views.job_list, name="jobs"),
    path("<int:job_id>/", views.status, name="job_status"),
    path("<int:job_id>/cancel/", views.cancel, name="job_cancel"),
    path("<int:job_id>/retry/", views.retry, name="job_retry"),
]
