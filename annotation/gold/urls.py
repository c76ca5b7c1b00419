from django.urls import path

from annotation.gold import views

urlpatterns = [
    path("", views.gold_list, name="gold_list"),
    path("<int:number>/", views.detail, name="gold"),
    path("<int:number>/posts/", views.posts, name="gold_posts"),
    path("<int:number>/against/<int:other>/", views.compare, name="gold_compare"),
]
