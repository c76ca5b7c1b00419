from django.urls import path

from analysis.supervised.views import classifiers, comparing, hashtags, links, model_labels, outside

CLASSIFIER = "classifiers/<int:classifier_id>/"
LABELS = "classifiers/labels/<int:labels_id>/"

urlpatterns = [
    path("classifiers/", classifiers.classifier_list, name="classifiers"),
    path("classifiers/new/", classifiers.new, name="classifier_new"),
    path("classifiers/codebook/", classifiers.by_codebook, name="labels_by_codebook"),
    path("classifiers/hashtags/", hashtags.hashtag_labels, name="hashtag_labels"),
    path("classifiers/links/", links.linked_pages, name="linked_pages"),
    path("classifiers/links/fetch/", links.fetch, name="linked_pages_fetch"),
    path("classifiers/import/", outside.import_file, name="model_labels_import"),
    path(CLASSIFIER, classifiers.detail, name="classifier"),
    path(CLASSIFIER + "posts/<int:level_id>/", classifiers.posts, name="classifier_posts"),
    path(CLASSIFIER + "apply/", classifiers.apply, name="classifier_apply"),
    path(LABELS, model_labels.detail, name="model_labels"),
    path(LABELS + "posts/", model_labels.posts, name="model_labels_posts"),
    path(LABELS + "scores/", comparing.compare, name="model_labels_compare"),
    path(LABELS + "scores/posts/", comparing.posts, name="model_labels_compared"),
    path(LABELS + "least-sure/", model_labels.least_sure, name="least_sure"),
]
