from django.urls import path

from analysis.prompting.views import consent, names, prompts

PROMPTS = "classifiers/prompts/"
PROMPT = PROMPTS + "<int:prompt_id>/"

urlpatterns = [
    path(PROMPTS, prompts.prompt_list, name="prompts"),
    path(PROMPTS + "consent/", consent.consent, name="llm_consent"),
    path(PROMPTS + "new/", prompts.new, name="prompt_new"),
    path(PROMPT, prompts.detail, name="prompt"),
    path(PROMPT + "ask/", prompts.ask, name="prompt_ask"),
    path(PROMPT + "trial/", prompts.trial_posts, name="prompt_posts"),
    path("runs/<int:run_id>/suggested-names/", names.topic_names, name="topic_names"),
]
