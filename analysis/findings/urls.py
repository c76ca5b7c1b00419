from django.urls import path

from analysis.findings.views import downloading, pages, pins

urlpatterns = [
    path("", pages.groups, name="findings"),
    path("words/", pages.words, name="findings_words"),
    path("time/", pages.time, name="findings_time"),
    path("response/", pages.response, name="findings_response"),
    path("download/", downloading.archive, name="findings_download"),
    path("rerun/", pages.rerun, name="findings_rerun"),
    path("pin/", pins.pin, name="findings_pin"),
    path("pinned/", pins.pinned, name="findings_pinned"),
]
