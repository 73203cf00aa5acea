"""Sets of pictures, as their makers publish them and as people save them."""

import gzip

import pytest
import toy_images
from toy_images import blob_image, save, write_json

from talewright import StoryError, StoryWarning
from talewright.research.datasets.boxes import Annotation, read_boxes
from talewright.research.datasets.captions import read_captions
from talewright.research.datasets.labelled import read_labelled
from talewright.research.datasets.picture_sets import eval_examples, train_examples
from talewright.research.datasets.qa import read_vqa
from talewright.vision.labels import class_name
from talewright.vision.pictures import drop_unreadable


def lay_out(folder, texts, pictures=()):
    for number, name in enumerate(pictures):
        save(blob_image("hen", number), folder / name, format="png")
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder


def listed(splits, folder):
    return {
        split: [(each[0].file.relative_to(folder).as_posix(), each[1]) for each in part]
        for split, part in splits.items()
    }


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
@pytest.mark.parametrize("given", ["", "text", "text/Flickr8k.token.txt"])
def test_flickr(tmp_path, mark, end, given):
    lines = [
        "a.jpg#0\tA dog 's ball , in  a park .",
        "a.jpg#1\tA dog",
        "b.jpg#0\tIt is 3 .5 m",
        "c.jpg#0\tUnlisted",
    ]
    texts = {
        "text/Flickr8k.token.txt": mark + end.join(lines) + end,
        "text/Flickr8k.lemma.token.txt": "a.jpg#0\tlemmas",
        "text/Flickr_8k.trainImages.txt": f"{mark}a.jpg{end}",
        "text/Flickr_8k.devImages.txt": f"{mark}b.jpg{end}",
    }
    lay_out(tmp_path, texts, ["photos/a.jpg", "photos/b.JPG"])
    assert listed(read_captions(tmp_path / given), tmp_path) == {
        "train": [("photos/a.jpg", ("A dog's ball, in a park.", "A dog"))],
        "validation": [("photos/b.JPG", ("It is 3 .5 m",))],
    }


def test_coco_captions(tmp_path):
    lay_out(tmp_path, {}, ["val2017/000000000007.jpg"])
    images = [{"id": 7, "file_name": "000000000007.jpg"}]
    file = tmp_path / "annotations/captions_val2017.json"
    write_json({"images": images, "annotations": [{"image_id": 7, "caption": "A hen.\n"}]}, file)
    for given in (tmp_path, file):
        assert listed(read_captions(given), tmp_path) == {
            "validation": [("val2017/000000000007.jpg", ("A hen.",))]
        }
    write_json({"images": images, "annotations": [{"image_id": 8, "caption": "A hen."}]}, file)
    with pytest.raises(StoryError, match="annotation of image 8"):
        read_captions(tmp_path)


def test_conceptual_captions_finds_each_rows_own_picture_and_names_the_lost(tmp_path):
    rows = "a hen\thttp://example.org/x.jpg\na frog\thttps://example.org/frog.jpg?w=3\nlost\thttp://example.org/y\n"
    texts = {"Train_GCC-training.tsv.gz": rows, "Validation_GCC-1.1.0-Validation.tsv": rows}
    pictures = ["training/00000/000000000.jpg", "training/frog.jpg", "validation/0.jpg", "validation/1.jpg"]
    splits = read_captions(lay_out(tmp_path, texts, [*pictures, "validation/2.jpg"]))
    with pytest.warns(StoryWarning, match=r"Cannot read .*2\.jpg"):
        splits["train"] = drop_unreadable(splits["train"], lambda each: each.picture)
    assert listed(splits, tmp_path) == {
        "train": [(pictures[0], ("a hen",)), (pictures[1], ("a frog",))],
        "validation": [
            (pictures[2], ("a hen",)),
            (pictures[3], ("a frog",)),
            ("validation/2.jpg", ("lost",)),
        ],
    }


@pytest.mark.parametrize("name", ["captions.csv", "captions.txt"])
def test_a_table_of_ones_own_captions(tmp_path, name):
    lay_out(tmp_path, {name: 'Image;Caption\r\nC:\\Photos\\Zoë.jpg;"A hen; red"\r\n'}, ["Zoë.jpg"])
    assert listed(read_captions(tmp_path), tmp_path) == {"all": [("Zoë.jpg", ("A hen; red",))]}


@pytest.mark.parametrize(
    ("pictures", "wanted"),
    [
        (["cat/a.jpg", "train/b.JPG", "cat/.b.jpg", "__MACOSX/cat/a.jpg"], {"all": ["cat", "train"]}),
        (["cat/2024/a.jpg", "loose.jpg"], {"all": ["cat"]}),
        (["set/train/cat/a.jpg", "set/val/dog/images/a.jpg"], {"train": ["cat"], "validation": ["dog"]}),
        (["seg_train/cat/a.jpg", "seg_test/dog/a.jpg"], {"train": ["cat"], "test": ["dog"]}),
        (["train/cat/a.jpg", "test/unlabelled.jpg"], {"train": ["cat"]}),
        (["toy train/2024/a.jpg", "cat/a.jpg"], {"all": ["cat", "toy train"]}),
        (["images/n01443537_goldfish.JPEG"], {"all": ["n01443537"]}),
        (["val/n01443537/ILSVRC2012_val_1.JPEG"], {"validation": ["n01443537"]}),
    ],
)
def test_labels_come_from_folders_or_synsets(tmp_path, pictures, wanted):
    splits = read_labelled(lay_out(tmp_path, {"SOURCE.md": ""}, pictures))
    assert {split: [each.label for each in part] for split, part in splits.items()} == wanted


def test_mini_imagenet(tmp_path):
    texts = {"test.csv": "filename,label\nn0193011200000001.jpg,n01930112\n"}
    splits = read_labelled(lay_out(tmp_path, texts, ["images/n0193011200000001.jpg", "images/other.jpg"]))
    assert listed(splits, tmp_path) == {"test": [("images/n0193011200000001.jpg", "n01930112")]}
    assert class_name("n01930112") == "nematode"


def voc(*boxes):
    edges = ("xmin", "ymin", "xmax", "ymax")
    things = (
        f"<object><name>hen</name><difficult>{hard}</difficult><bndbox>"
        + "".join(f"<{edge}>{at}</{edge}>" for edge, at in zip(edges, box, strict=True))
        + "</bndbox></object>"
        for *box, hard in boxes
    )
    return f"<annotation><filename>C:\\old\\name.png</filename>{''.join(things)}</annotation>"


ONE_BOX = voc((1, 1, 5, 5, 0))


def test_voc_boxes_become_crops(tmp_path):
    texts = {"Annotations/a.xml": voc((1, 3, 10, 20.0, 0), (1, 1, 5, 5, 1), (9, 9, 4, 20, 0))}
    lay_out(tmp_path, texts | {"ImageSets/Main/val.txt": "a\r\n"}, ["JPEGImages/a.jpg"])
    with pytest.warns(StoryWarning, match="a.xml has an empty box"):
        [(_, things, *_)], [crop] = read_boxes(tmp_path)["validation"], read_labelled(tmp_path)["validation"]
    assert things == (Annotation("hen", (0, 2, 10, 20)), Annotation("hen", (0, 0, 5, 5), is_difficult=True))
    assert crop.picture.load(99).tobytes() == blob_image("hen", 0).crop((0, 2, 10, 20)).tobytes()
    for damaged in (ONE_BOX[:-9], ""):
        lay_out(tmp_path, {"Annotations/a.xml": damaged})
        with pytest.raises(StoryError, match=r"a\.xml is not VOC's XML"):
            read_boxes(tmp_path)


def test_a_label_typed_in_several_ways_is_one_and_a_listed_picture_without_xml_is_named(tmp_path):
    spellings = ("Zoë's hen", " ZOE\u0308’S\u00a0 hen")
    texts = {f"{at}.xml": ONE_BOX.replace("hen", each) for at, each in enumerate(spellings)}
    lay_out(tmp_path, texts | {"ImageSets/Main/train.txt": "0\n1\ngone\n\n"}, ["0.jpg", "1.jpg"])
    with pytest.warns(StoryWarning, match="no XML, such as gone"):
        assert [each.objects[0].label for each in read_boxes(tmp_path)["train"]] == ["Zoë's hen"] * 2


@pytest.mark.parametrize("validation", ["val", "Valid", "validation"])
def test_vocs_lists_as_tools_write_them(tmp_path, validation):
    lists = {"TrainVal": "a\nday1/b\n", validation: "day1\\b.jpg\n", "Test": "c\n", "hen_train": "c  1\n"}
    texts = {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}
    texts |= {f"Annotations/{name}.xml": ONE_BOX for name in ("a", "day1/b", "c", "late")}
    lay_out(tmp_path, texts | {"annotations.xml": "<annotations/>"}, ["a.jpg", "day1/b.jpg", "c.jpg"])
    with pytest.warns(StoryWarning, match="1 files, such as .*late.xml, are in no list"):
        splits = {name: [each.source.stem for each in part] for name, part in read_boxes(tmp_path).items()}
    assert splits == {"train": ["a"], "validation": ["b"], "test": ["c"]}


def test_an_empty_list_for_a_box_costs_only_that_box(tmp_path):
    file = toy_images.write_coco(tmp_path, 1) / "annotations/instances_val2017.json"
    file.write_text(file.read_text(encoding="utf-8").replace("[0, 0, 40, 40]", "[]"), encoding="utf-8")
    with pytest.warns(StoryWarning, match="has an empty box"):
        assert [each.label for each in read_boxes(tmp_path)["validation"][0].objects] == ["frog"]


def test_ok_vqa_in_its_own_format_and_in_lxmerts(tmp_path):
    toy_images.write_vqa(tmp_path, [(blob_image("hen", 0), "Who?", "other", ["a hen"] * 8 + ["bird"] * 2)])
    for file in tmp_path.glob("v2_*"):
        file.rename(file.with_name(file.name.removeprefix("v2_")))
    row = {"sent": "Who?", "img_id": "COCO_val2014_000000000001", "label": {"the hen": 1, "bird": 0.6}}
    write_json([row], tmp_path / "lxmert/val.json")
    for given in (tmp_path, tmp_path / "mscoco_val2014_annotations.json", tmp_path / "lxmert"):
        [question] = read_vqa(given)["validation"]
        assert question.picture.file.is_file()
        assert (question.text, question.best_answer) == ("Who?", "hen")
        assert question.answer_scores == pytest.approx({"hen": 1, "bird": 0.6})


def test_which_parts_are_learnt_and_scored():
    splits = {"train": [1], "validation": [2], "test": [3]}
    assert [eval_examples(splits, name) for name in (None, "train", "all")] == [[3], [1], [1, 2, 3]]
    assert train_examples(splits, 0.2) == ([1], 0)
    assert train_examples({"validation": [2]}, 0.2) == train_examples({"train": [2]}, 0.2) == ([2], 0.2)
    with pytest.raises(StoryError, match='no split "test"'):
        eval_examples({"all": [1]}, "test")


@pytest.mark.parametrize("read", [read_captions, read_labelled, read_boxes, read_vqa])
def test_a_folder_of_something_else_is_refused(tmp_path, read):
    with pytest.raises(StoryError, match="holds no"):
        read(lay_out(tmp_path, {"notes.md": "Hello"}))


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (
            {"train.csv": "1.jpg,a", "test.csv": "1.jpg,b"},
            {"train": [("train/1.jpg", ("a",))], "test": [("test/1.jpg", ("b",))]},
        ),
        (
            {"train/captions.csv": "1.jpg,a", "test/captions.csv": "1.jpg,b"},
            {"train": [("train/1.jpg", ("a",))], "test": [("test/1.jpg", ("b",))]},
        ),
        (
            {"captions.csv": "1.jpg,a,train\n1.jpg,b,Test"},
            {"train": [("train/1.jpg", ("a",))], "test": [("test/1.jpg", ("b",))]},
        ),
        (
            {"mon/captions.csv": "2.jpg,a", "tue/captions.csv": "2.jpg,b"},
            {"all": [("mon/2.jpg", ("a",)), ("tue/2.jpg", ("b",))]},
        ),
        (
            {"captions.csv": "tue\\2.jpg,a\nmon/1.jpg,lost"},
            {"all": [("tue/2.jpg", ("a",)), ("mon/1.jpg", ("lost",))]},
        ),
        ({"captions.csv": "Zo\u00eb.jpg,a"}, {"all": [("mon/Zoe\u0308.jpg", ("a",))]}),
    ],
)
def test_a_caption_never_goes_to_its_pictures_namesake(tmp_path, texts, wanted):
    tables = {name: f"image,caption,split\n{rows}\n" for name, rows in texts.items()}
    pictures = ["train/1.jpg", "test/1.jpg", "mon/2.jpg", "tue/2.jpg", "mon/Zoe\u0308.jpg"]
    lay_out(tmp_path, tables | {"class.csv": "name\nMia\n"}, pictures)
    assert listed(read_captions(tmp_path), tmp_path) == wanted


def test_a_name_that_fits_two_pictures_is_refused(tmp_path):
    with pytest.raises(StoryError, match=r"could be .*mon.* or .*tue"):
        read_captions(
            lay_out(tmp_path, {"captions.csv": "image,caption\n2.jpg,a"}, ["mon/2.jpg", "tue/2.jpg"])
        )


@pytest.mark.parametrize(
    "texts",
    [
        {"train/a.xml": ONE_BOX, "test/b.XML": ONE_BOX},
        {
            "a.xml": ONE_BOX,
            "b.xml": ONE_BOX,
            "ImageSets/Main/trainval.txt": "a",
            "ImageSets/Main/test.txt": "b",
        },
    ],
)
def test_voc_keeps_its_splits(tmp_path, texts):
    splits = read_boxes(lay_out(tmp_path, texts, ["train/a.jpg", "test/b.jpg"]))
    assert {name: [each.picture.file.name for each in part] for name, part in splits.items()} == {
        "train": ["a.jpg"],
        "test": ["b.jpg"],
    }


def test_links_are_followed_once_and_a_cameras_xml_is_no_annotation(tmp_path):
    lay_out(tmp_path, {"set/cat/C0001M01.XML": "<NonRealTimeMeta/>"}, ["set/cat/a.jpg", "elsewhere/b.jpg"])
    (tmp_path / "set/dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/cat/loop").symlink_to(tmp_path / "set")
    assert [each.label for each in read_labelled(tmp_path / "set")["all"]] == ["cat", "dog"]
