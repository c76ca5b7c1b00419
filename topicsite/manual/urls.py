from django.urls import path

from topicsite.manual import views

urlpatterns = [
    path("", views.front, name="manual"),
    path("<slug:name>/", views.page, name="manual_page"),
    path("<slug:name>.png", views.picture, name="manual_picture"),
]
