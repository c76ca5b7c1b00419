from django.urls import path

from topicsite.projects import account_views, views

PROJECT = "projects/<int:project_id>/"

urlpatterns = [
    path("", views.project_list, name="project_list"),
    path("login/", account_views.sign_in, name="login"),
    path("logout/", account_views.sign_out, name="logout"),
    path("join/<slug:token>/", account_views.join, name="join"),
    path("password/", account_views.change_password, name="password_change"),
    path("reset/<uidb64>/<token>/", account_views.reset_password, name="password_reset"),
    path("accounts/", account_views.accounts, name="accounts"),
    path(PROJECT + "edit/", views.edit, name="project_edit"),
    path(PROJECT + "members/", views.members, name="members"),
    path(PROJECT + "members/<int:member_id>/", views.change_member, name="member_change"),
    path(PROJECT + "invitations/<int:invitation_id>/", views.revoke_invitation, name="invitation_revoke"),
]
