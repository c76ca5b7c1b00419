from django.urls import path

from analysis.dashboards.views import boards, experiments, interactions, post_map, two_golds

MAP = "runs/<int:run_id>/explore/"
EXPERIMENT = "experiments/<int:experiment_id>/"

urlpatterns = [
    path(MAP, post_map.page, name="run_explore"),
    path(MAP + "points/", post_map.points, name="map_points"),
    path(MAP + "post/", post_map.one_post, name="map_post"),
    path(MAP + "selected/", post_map.selected, name="map_selected"),
    path(MAP + "posts/", post_map.posts, name="map_posts"),
    path("experiments/", experiments.experiment_list, name="experiments"),
    path("experiments/new/", experiments.new, name="experiment_new"),
    path("experiments/interactions/", interactions.interactions, name="interactions"),
    path("experiments/interactions/posts/", interactions.response_posts, name="responses"),
    path("experiments/gold/<int:number>/<int:other>/", two_golds.gold_scores, name="gold_scores"),
    path(EXPERIMENT, boards.board, name="experiment"),
    *(
        path(f"{EXPERIMENT}{tab.replace('_', '-')}/", boards.board, {"tab": tab}, name=f"experiment_{tab}")
        for tab in boards.TABS
    ),
    path(EXPERIMENT + "cancel/", experiments.cancel, name="experiment_cancel"),
    path(EXPERIMENT + "retry/", experiments.retry, name="experiment_retry"),
    path(EXPERIMENT + "rerun/<int:number>/", experiments.rerun, name="experiment_rerun"),
]
