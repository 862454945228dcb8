import pytest


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("Kafka & follower replicas.", '"follower replicas"', "Kafka &amp; <em>follower replicas</em>."),
        ("x y, y x", '"x y"', "<em>x y</em>, y x"),
        ("Copies of the log", '"copy the the logs"', "<em>Copies of the log</em>"),
        ("x y z", '"x y" "y z" y', "<em>x y z</em>"),
        ("x y", "x y", "<em>x</em> <em>y</em>"),
        ("a retryBudget", "retry budget", "a <em>retryBudget</em>"),
        ("🌱 İİ Cafe\u0301 Replication", "cafe replicat*", "🌱 İİ <em>Cafe\u0301</em> <em>Replication</em>"),
        ("关系数据库系统", "数据库", "关系<em>数据库</em>系统"),
        ("x y", "x -(y AND z)", "<em>x</em> y"),
        ("x <y>", "id:doc title:x", "x &lt;y&gt;"),
    ],
)
def test_matches_are_marked_at_their_original_offsets(reader_of, text, query, expected):
    (hit,) = reader_of(doc=text).search_text(query, "body", highlight_fields=("body", "title")).hits
    assert hit.highlights == {"body": expected}


def test_markup_in_the_text_is_escaped_inside_and_outside_matches(reader_of):
    reader = reader_of(doc='<script a="1">x</em>y')
    (hit,) = reader.search_text('"x em y"', "body", highlight_fields=["body"]).hits
    assert hit.highlights["body"] == "&lt;script a=&quot;1&quot;&gt;<em>x&lt;/em&gt;y</em>"


def test_only_a_stored_text_field_can_be_highlighted(reader_of):
    reader = reader_of(doc="x")
    for field in ("id", "hidden", "note", "row", "colour"):
        with pytest.raises(ValueError, match="stored TextField"):
            reader.search_text("absent", "body", highlight_fields=[field])
