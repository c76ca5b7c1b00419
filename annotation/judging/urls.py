from django.urls import path

from annotation.judging.views import entry, exchange, quality, results, studies

STUDIES = "datasets/<int:dataset_id>/studies/"
STUDY = STUDIES + "<int:study_id>/"

urlpatterns = [
    path("judge/<str:token>/", entry.by_study_link, name="judge"),
    path(STUDIES, studies.study_list, name="studies"),
    path(STUDY, studies.detail, name="study"),
    path(STUDY + "change/", studies.change, name="study_change"),
    path(STUDY + "settings/", studies.edit, name="study_settings"),
    path(STUDY + "work/", entry.as_member, name="study_judge"),
    path(STUDY + "judges/", quality.judges, name="study_judges"),
    path(STUDY + "judges/<int:judge_id>/", quality.one_judge, name="study_one_judge"),
    path(STUDY + "gold/<int:number>/", quality.gold, name="study_gold"),
    path(STUDY + "scores/", results.scores, name="study_results"),
    path(STUDY + "scores/posts/", results.posts, name="study_posts"),
    path(STUDY + "scores/<int:number>/", results.story, name="study_story"),
    path(STUDY + "exchange/", exchange.exchange, name="study_exchange"),
    path(STUDY + "exchange/export/", exchange.export, name="study_export"),
    path(STUDY + "exchange/<int:batch_id>/", exchange.batch_page, name="study_batch"),
]
