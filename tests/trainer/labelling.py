"""Labels written as CVAT lays out its exports. A picture is (name, RGB, [(class, xyxy)])."""

import json

import numpy as np

from sproutwatch.util.images import encode_jpeg

NAMES = ["germinated", "ungerminated"]  # not in the model's order
GREY = np.full((120, 160, 3), 90, np.uint8)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def write_voc(root, pictures, images="JPEGImages", labels="Annotations"):
    for name, rgb, boxes in pictures:
        put(root / images / f"{name}.jpg", encode_jpeg(rgb))
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{x0}</xmin><ymin>{y0}</ymin>"
            f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>"
            for label, (x0, y0, x1, y1) in boxes
        )
        size = f"<size><width>{rgb.shape[1]}</width><height>{rgb.shape[0]}</height></size>"
        put(root / labels / f"{name}.xml", f"<annotation>{size}{objects}</annotation>")


def write_coco(root, pictures):
    images, annotations = [], []
    for number, (name, rgb, boxes) in enumerate(pictures, 1):
        put(root / "images/default" / f"{name}.jpg", encode_jpeg(rgb))
        height, width = rgb.shape[:2]
        images.append({"id": number, "file_name": f"{name}.jpg", "width": width, "height": height})
        for label, (x0, y0, x1, y1) in boxes:
            ids = {"id": len(annotations) + 1, "image_id": number}
            bbox = [x0, y0, x1 - x0, y1 - y0]
            annotations.append(ids | {"category_id": NAMES.index(label) + 1, "bbox": bbox})
    categories = [{"id": number, "name": name} for number, name in enumerate(NAMES, 1)]
    dataset = {"images": images, "annotations": annotations, "categories": categories}
    put(root / "annotations/instances_default.json", json.dumps(dataset))
    put(root / "annotations/stuff_default.json", json.dumps(dataset | {"annotations": []}))


def write_darknet(root, pictures):
    put(root / "obj.names", "\n".join(NAMES))
    _write_yolo(root, pictures, "obj_train_data", "obj_train_data")


def write_ultralytics(root, pictures):
    put(root / "data.yaml", f"names:\n  0: {NAMES[0]}\n  1: {NAMES[1]}\ntrain: train.txt\n")
    _write_yolo(root, pictures, "images/train", "labels/train")


def _write_yolo(root, pictures, images, labels):
    put(root / "train.txt", "\n".join(f"{images}/{name}.jpg" for name, _, _ in pictures))
    for name, rgb, boxes in pictures:
        put(root / images / f"{name}.jpg", encode_jpeg(rgb))
        h, w = rgb.shape[:2]
        lines = [
            f"{NAMES.index(label)} {(x0 + x1) / 2 / w:.6f} {(y0 + y1) / 2 / h:.6f} "
            f"{(x1 - x0) / w:.6f} {(y1 - y0) / h:.6f}\n"
            for label, (x0, y0, x1, y1) in boxes
        ]
        put(root / labels / f"{name}.txt", "".join(lines))
