from annotation.text.copies import copy_keys


def test_copies_differ_only_in_retweet_marks_links_case_and_spacing():
    texts = ["Rain in Oslo", "RT @ann: rain  in\nOSLO http://t.co/a", "rt @bo: RT @ann: Rain in Oslo "]
    assert len(set(copy_keys(texts))) == 1


def test_other_wording_or_another_addressee_is_no_copy():
    assert len(set(copy_keys(["Rain in Oslo", "No rain in Oslo", "@ann thanks", "@bo thanks"]))) == 4


def test_a_bare_link_is_known_by_its_address():
    first, retweet, other, empty = copy_keys(["http://t.co/a", "RT @x: http://t.co/a", "http://t.co/A", " "])
    assert first == retweet != other
    assert empty == ""
