// The job, the page's measures, and the pieces that pages are made of.

#let job = json(bytes(sys.inputs.job))
#let (page-width, page-height) = job.size.map(side => side * 1mm)
#let upright = page-height > page-width
#let is-booklet = job.folding_note != none

// One point of an A4 page, scaled to this one.
#let unit = calc.sqrt(job.size.product() / (297 * 210)) * 1pt
// Home printers cannot reach the outer 6 mm or so.
#let margin = calc.max(8mm, 28 * unit)
#let inner-width = page-width - 2 * margin
#let inner-height = page-height - 2 * margin
#let corner = 14 * unit
#let picture-shape = 700 / 400
#let ink = rgb("#26232b")

#let direction(passage) = if passage.direction == "rtl" { rtl } else { ltr }
#let language(passage) = lower(passage.language.split("-").first())

// Scripts written without spaces break between their characters already.
#let long-word = regex("[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{12,}")

// Users' lines, to be set in a column of this width.
#let lines(passages, width, side: start) = {
  show long-word: word => context {
    if measure(word).width > width { word.text.clusters().map(box).join() } else { word }
  }
  for passage in passages {
    if passage.after_gap { v(0.6em) }
    set text(lang: language(passage), dir: direction(passage))
    block(width: 100%, align(side, par(passage.text)))
  }
}

#let height-of(body, width) = measure(block(width: width, body)).height

// The narrowest column that is no taller, so that the lines are even and sit in the middle.
#let snug(body, width) = {
  let height = height-of(body, width)
  let (narrow, wide) = (0pt, width)
  for _ in range(7) {
    let middle = (narrow + wide) / 2
    if height-of(body, middle) <= height { wide = middle } else { narrow = middle }
  }
  wide
}

// Sizes of type from the largest to the smallest, about 6% apart.
#let sizes(largest, smallest) = {
  let steps = calc.max(1, calc.ceil(calc.ln(largest / smallest) / 0.06))
  range(steps + 1).map(step => largest * calc.pow(smallest / largest, step / steps))
}

// The first of the sizes at which the body fits, or none.
#let fitting-size(body, sizes, width, height) = {
  let fits(size) = height-of(text(size, body), width) <= height
  if fits(sizes.first()) or fits(sizes.last()) { sizes.find(fits) }
}

#let framed(picture, width, stroke: none, radius: corner) = block(
  radius: radius,
  clip: true,
  stroke: stroke,
  image(bytes(picture.svg), format: "svg", alt: picture.alt, width: width),
)

#let rule(book) = if book.colouring { 1.5 * unit + ink }

// A card that fills the page inside the margins.
#let card(book, colour, body) = block(
  width: 100%,
  height: 100%,
  radius: corner,
  fill: if not book.colouring { rgb(colour) },
  stroke: rule(book),
  align(center + horizon, body),
)
