"""What natural mode saw in the images, and what it did about that, in a user's words."""

from palette_bary.fitting.found import Found

NATURALLY = {
    Found.SAME_PICTURE: (
        "one picture or one view, graded differently",
        "gave them one grade",
    ),
    Found.SAME_THINGS: (
        "the same things, framed differently",
        "matched their exposure, contrast and white balance",
    ),
    Found.BACKDROP: (
        "different subjects on one backdrop",
        "matched the light on the backdrop, and left each subject its own color",
    ),
    Found.DIFFERENT_THINGS: (
        "different scenes",
        "brought their tones and tints together, and kept skin, white and black",
    ),
}
