from django.urls import path

from analysis.stories.views import sources, splits, stories, studies

urlpatterns = [
    path("stories/", stories.story_list, name="stories"),
    path("stories/search/", sources.of_search, name="story_search"),
    path("stories/run/<int:run_id>/<int:number>/", sources.of_topic, name="story_topic"),
    path("stories/gold/<int:number>/", stories.from_labels, name="story_labels"),
    path("stories/gold/<int:number>/<int:place>/", sources.of_label, name="story_label"),
    path("stories/splits/<int:split_id>/", splits.detail, name="split"),
    path("stories/splits/<int:split_id>/<int:part>/", splits.posts, name="split_posts"),
    path("stories/<int:story_id>/", stories.detail, name="story"),
    path("studies/new/", studies.new, name="study_new"),
]
