from django.urls import path

from annotation.datasets.views import cleaning, columns, posts, uploads

UPLOADS = "projects/<int:project_id>/uploads/"
DATASET = "datasets/<int:dataset_id>/"

urlpatterns = [
    path(UPLOADS, uploads.new, name="upload_new"),
    path(UPLOADS + "sample/", uploads.sample, name="upload_sample"),
    path(UPLOADS + "<int:upload_id>/", uploads.detail, name="upload"),
    path(UPLOADS + "<int:upload_id>/discard/", uploads.discard, name="upload_discard"),
    path(DATASET, posts.overview, name="dataset"),
    path(DATASET + "add/", uploads.more, name="upload_more"),
    path(DATASET + "rejected/<int:upload_id>/", uploads.rejected, name="upload_rejected"),
    path(DATASET + "undo/<int:upload_id>/", uploads.undo, name="upload_undo"),
    path(DATASET + "columns/", columns.column_list, name="columns"),
    path(DATASET + "columns/authors/remove/", columns.remove_authors, name="authors_remove"),
    path(DATASET + "clean/", cleaning.clean, name="clean"),
    path(DATASET + "clean/suggestions/", cleaning.suggested, name="clean_suggestions"),
    path(DATASET + "clean/new/", cleaning.new, name="exclusion_new"),
    path(DATASET + "clean/<int:exclusion_id>/", cleaning.detail, name="exclusion"),
    path(DATASET + "posts/", posts.post_list, name="posts"),
    path(DATASET + "posts/<int:key>/", posts.post_in_thread, name="post"),
]
