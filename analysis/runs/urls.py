from django.urls import path

from analysis.runs.views import (
    excluding,
    organising,
    proposing,
    reading,
    reuse,
    runs,
    similar,
    timeline,
    topics,
)

RUN = "runs/<int:run_id>/"

urlpatterns = [
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.new, name="run_new"),
    path(RUN, runs.detail, name="run"),
    path(RUN + "rerun/<int:number>/", runs.rerun, name="run_rerun"),
    path(RUN + "recut/", reuse.recut, name="run_recut"),
    path(RUN + "assign/", reuse.assign, name="run_assign"),
    path(RUN + "posts/", topics.posts, name="run_posts"),
    path(RUN + "organise/", organising.organise, name="run_organise"),
    path(RUN + "exclude/", excluding.exclude, name="run_exclude"),
    path(RUN + "move/", organising.move, name="run_move"),
    path(RUN + "edits/", organising.edits, name="run_edits"),
    path(RUN + "edits/<int:number>/follow/", proposing.follow, name="edit_follow"),
    path(RUN + "topics/<int:number>/split/", proposing.split, name="topic_split"),
    path(RUN + "topics/<int:number>/", reading.topic_page, name="topic"),
    path(RUN + "themes/<int:number>/", reading.theme_page, name="theme"),
    path(RUN + "timeline/", timeline.timeline_page, name="run_timeline"),
    path(RUN + "similar/", similar.in_run, name="run_similar"),
    path("posts/similar/", similar.in_dataset, name="similar"),
]
